#!/bin/sh
# Give every new index named NAME-* the tags' field: sh template.sh URL NAME elasticsearch|opensearch
set -eu
url=$1 name=$2 engine=$3

put() {
    curl --silent --show-error --fail -X PUT -H 'Content-Type: application/json' "$url/$1" --data-binary "$2"
}

put "_component_template/$name-tags" "@$(dirname "$0")/../mappings/templates/$engine.json"
put "_index_template/$name" "{\"index_patterns\": [\"$name-*\"], \"composed_of\": [\"$name-tags\"]}"
