<!-- The Hive 2.3 metastore, which has no standalone package. Hadoop comes from elsewhere. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.hms-operator</groupId>
  <artifactId>hive2</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <properties>
    <hive>2.3.10</hive>
  </properties>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
        <executions>
          <execution>
            <phase>validate</phase><goals><goal>copy</goal></goals>
            <configuration>
              <outputDirectory>${out}</outputDirectory>
              <artifactItems>
                <artifactItem><groupId>org.apache.hive</groupId><artifactId>hive-metastore</artifactId><version>${hive}</version></artifactItem>
                <artifactItem><groupId>org.apache.hive</groupId><artifactId>hive-common</artifactId><version>${hive}</version></artifactItem>
                <artifactItem><groupId>org.apache.hive</groupId><artifactId>hive-serde</artifactId><version>${hive}</version></artifactItem>
                <artifactItem><groupId>org.apache.hive</groupId><artifactId>hive-exec</artifactId><version>${hive}</version><classifier>core</classifier></artifactItem>
                <artifactItem><groupId>org.apache.hive.shims</groupId><artifactId>hive-shims-common</artifactId><version>${hive}</version></artifactItem>
                <artifactItem><groupId>org.apache.hive.shims</groupId><artifactId>hive-shims-0.23</artifactId><version>${hive}</version></artifactItem>
                <artifactItem><groupId>org.apache.thrift</groupId><artifactId>libthrift</artifactId><version>0.16.0</version></artifactItem>
              </artifactItems>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
