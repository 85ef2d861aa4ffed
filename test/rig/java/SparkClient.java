import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** A Spark application that runs the statements of ../spark.go, one JSON line each. */
public class SparkClient {
  public static void main(String[] args) throws IOException {
    var replies = System.out;
    System.setOut(System.err);
    var json = new ObjectMapper();
    var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var spark = SparkSession.builder().getOrCreate();

    requests.readLine(); // asks only whether the session has started
    replies.println("{}");
    for (String line; (line = requests.readLine()) != null; ) {
      var statement = json.readTree(line).get("name").asText();
      replies.println(json.writeValueAsString(perform(spark, statement)));
    }
  }

  private static Map<String, Object> perform(SparkSession spark, String statement) {
    try {
      var rows = spark.sql(statement).collectAsList();
      return Map.of("result", rows.stream().map(SparkClient::cells).toList());
    } catch (Exception | LinkageError failure) {
      var causes = new ArrayList<String>();
      for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
        causes.add(cause.toString());
      }
      return Map.of("error", String.join(": ", causes));
    }
  }

  private static List<String> cells(Row row) {
    return IntStream.range(0, row.size()).mapToObj(i -> String.valueOf(row.<Object>getAs(i))).toList();
  }
}
