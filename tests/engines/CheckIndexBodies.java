import co.elastic.clients.elasticsearch.indices.CreateIndexRequest;
import co.elastic.clients.json.JsonpMapper;
import co.elastic.clients.json.SimpleJsonpMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.StringReader;

/** Reads a create-index body a line, and prints "valid" or what the specification has against it. */
class CheckIndexBodies {
    public static void main(String[] arguments) {
        JsonpMapper strict = SimpleJsonpMapper.INSTANCE_REJECT_UNKNOWN_FIELDS;
        new BufferedReader(new InputStreamReader(System.in)).lines().forEach(body -> {
            try {
                var parser = strict.jsonProvider().createParser(new StringReader(body));
                new CreateIndexRequest.Builder().index("any").withJson(parser, strict).build();
                System.out.println("valid");
            } catch (RuntimeException error) {
                System.out.println(error.getMessage());
            }
        });
    }
}
