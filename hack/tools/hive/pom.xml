<!-- Apache's standalone metastore package, ${artifact} ${hive}, and the JDBC drivers. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.hms-operator</groupId>
  <artifactId>hive-release</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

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
                <artifactItem><groupId>org.apache.hive</groupId><artifactId>${artifact}</artifactId><version>${hive}</version><type>tar.gz</type><classifier>bin</classifier></artifactItem>
                <artifactItem><groupId>org.mariadb.jdbc</groupId><artifactId>mariadb-java-client</artifactId><version>3.5.11</version></artifactItem>
                <artifactItem><groupId>org.postgresql</groupId><artifactId>postgresql</artifactId><version>42.7.15</version></artifactItem>
              </artifactItems>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
