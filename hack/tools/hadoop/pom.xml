<!-- The Hadoop jars that a metastore needs, laid out as in a Hadoop release. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.hms-operator</groupId>
  <artifactId>hadoop</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <properties>
    <hadoop>3.4.2</hadoop>
    <aws>2.29.52</aws>
    <share>${out}/share/hadoop</share>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.hadoop</groupId><artifactId>hadoop-common</artifactId><version>${hadoop}</version>
      <exclusions>
        <!-- Hive brings the logging back end. -->
        <exclusion><groupId>org.slf4j</groupId><artifactId>slf4j-reload4j</artifactId></exclusion>
        <exclusion><groupId>ch.qos.reload4j</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>ch.qos.logback</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
    <!-- Hive uses this without shipping it, and Hadoop 3.4.2 has moved to version 4. -->
    <dependency><groupId>commons-collections</groupId><artifactId>commons-collections</artifactId><version>3.2.2</version></dependency>

    <!-- These stand in for the SDK's bundle of all services, which is over 600 MB. -->
    <dependency><groupId>software.amazon.awssdk</groupId><artifactId>s3</artifactId><version>${aws}</version></dependency>
    <dependency><groupId>software.amazon.awssdk</groupId><artifactId>sts</artifactId><version>${aws}</version></dependency>
    <dependency><groupId>software.amazon.awssdk</groupId><artifactId>s3-transfer-manager</artifactId><version>${aws}</version></dependency>
    <dependency><groupId>software.amazon.awssdk</groupId><artifactId>apache-client</artifactId><version>${aws}</version></dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
        <executions>
          <execution>
            <id>common</id><phase>validate</phase><goals><goal>copy-dependencies</goal></goals>
            <configuration>
              <excludeGroupIds>software.amazon</excludeGroupIds>
              <excludeArtifactIds>hadoop-common</excludeArtifactIds>
              <outputDirectory>${share}/common/lib</outputDirectory>
            </configuration>
          </execution>
          <execution>
            <id>aws</id><phase>validate</phase><goals><goal>copy-dependencies</goal></goals>
            <configuration>
              <includeGroupIds>software.amazon</includeGroupIds>
              <outputDirectory>${share}/tools/lib</outputDirectory>
            </configuration>
          </execution>
          <execution>
            <id>without-dependencies</id><phase>validate</phase><goals><goal>copy</goal></goals>
            <configuration>
              <artifactItems>
                <artifactItem><groupId>org.apache.hadoop</groupId><artifactId>hadoop-common</artifactId><version>${hadoop}</version><outputDirectory>${share}/common</outputDirectory></artifactItem>
                <artifactItem><groupId>org.apache.hadoop</groupId><artifactId>hadoop-hdfs</artifactId><version>${hadoop}</version><outputDirectory>${share}/hdfs</outputDirectory></artifactItem>
                <artifactItem><groupId>org.apache.hadoop</groupId><artifactId>hadoop-hdfs-client</artifactId><version>${hadoop}</version><outputDirectory>${share}/hdfs</outputDirectory></artifactItem>
                <artifactItem><groupId>org.apache.hadoop</groupId><artifactId>hadoop-mapreduce-client-core</artifactId><version>${hadoop}</version><outputDirectory>${share}/mapreduce</outputDirectory></artifactItem>
                <artifactItem><groupId>org.apache.hadoop</groupId><artifactId>hadoop-distcp</artifactId><version>${hadoop}</version><outputDirectory>${share}/tools/lib</outputDirectory></artifactItem>
                <artifactItem><groupId>org.apache.hadoop</groupId><artifactId>hadoop-aws</artifactId><version>${hadoop}</version><outputDirectory>${share}/tools/lib</outputDirectory></artifactItem>
              </artifactItems>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
