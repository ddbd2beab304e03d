# pictag with one Elasticsearch node. See docs/docker.md.
name: pictag

services:
  elasticsearch:
    image: elasticsearch:9.5.3
    environment:
      discovery.type: single-node
      xpack.security.enabled: "true"
      xpack.security.http.ssl.enabled: "false"
      ELASTIC_PASSWORD: ${PICTAG_PASSWORD:?Set PICTAG_PASSWORD to a password for Elasticsearch}
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    ports:
      - 127.0.0.1:9200:9200
    volumes:
      - elasticsearch-data:/usr/share/elasticsearch/data
    healthcheck:
      test: curl --silent --fail --user "elastic:$$ELASTIC_PASSWORD" "localhost:9200/_cluster/health?wait_for_status=yellow"
      interval: 5s
      retries: 60

  pictag:
    extends: {file: compose.pictag.yml, service: pictag}
    environment:
      PICTAG_URL: http://elasticsearch:9200
      PICTAG_USER: elastic
      PICTAG_PASSWORD: ${PICTAG_PASSWORD}
    depends_on:
      elasticsearch: {condition: service_healthy}

volumes:
  elasticsearch-data:
  pictag-home:
