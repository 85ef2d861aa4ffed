<!-- What IAM authentication to a database needs, beyond the AWS SDK modules of ../hadoop/pom.xml. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.hms-operator</groupId>
  <artifactId>aws-jdbc</artifactId>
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
              <outputDirectory>${out}/opt/hive/lib</outputDirectory>
              <artifactItems>
                <artifactItem><groupId>software.amazon.jdbc</groupId><artifactId>aws-advanced-jdbc-wrapper</artifactId><version>4.3.0</version></artifactItem>
                <!-- The same version as the SDK in ../hadoop/pom.xml, which holds all that this depends on. -->
                <artifactItem><groupId>software.amazon.awssdk</groupId><artifactId>rds</artifactId><version>2.29.52</version></artifactItem>
              </artifactItems>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
