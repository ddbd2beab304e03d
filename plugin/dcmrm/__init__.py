"""The Dual Cross-Media Relevance Model on Elasticsearch and OpenSearch."""
