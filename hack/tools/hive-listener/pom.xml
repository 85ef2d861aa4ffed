<!-- What the standalone Hive 3.1.3 lacks to keep a notification log. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.hms-operator</groupId>
  <artifactId>hive-listener</artifactId>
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
                <artifactItem><groupId>org.apache.hive.hcatalog</groupId><artifactId>hive-hcatalog-server-extensions</artifactId><version>3.1.3</version></artifactItem>
              </artifactItems>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
