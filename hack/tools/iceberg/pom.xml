<!-- Java Iceberg. The Spark runtime holds HiveCatalog and Parquet, and needs no Spark for them. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.hms-operator</groupId>
  <artifactId>iceberg</artifactId>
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
                <artifactItem><groupId>org.apache.iceberg</groupId><artifactId>iceberg-spark-runtime-4.1_2.13</artifactId><version>1.12.0</version></artifactItem>
                <artifactItem><groupId>com.github.luben</groupId><artifactId>zstd-jni</artifactId><version>1.5.7-6</version></artifactItem>
              </artifactItems>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
