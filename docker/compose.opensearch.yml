# pictag with one OpenSearch node. See docs/docker.md.
name: pictag-opensearch

services:
  # It asks for no login, so its port stays inside the compose network.
  opensearch:
    image: opensearchproject/opensearch:3.5.0
    environment:
      discovery.type: single-node
      DISABLE_INSTALL_DEMO_CONFIG: "true"
      DISABLE_SECURITY_PLUGIN: "true"
      OPENSEARCH_JAVA_OPTS: -Xms1g -Xmx1g
    volumes:
      - opensearch-data:/usr/share/opensearch/data
    healthcheck:
      test: curl --silent --fail "localhost:9200/_cluster/health?wait_for_status=yellow"
      interval: 5s
      retries: 60

  pictag:
    extends: {file: compose.pictag.yml, service: pictag}
    environment:
      PICTAG_URL: http://opensearch:9200
    depends_on:
      opensearch: {condition: service_healthy}

volumes:
  opensearch-data:
  pictag-home:
