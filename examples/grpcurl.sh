#!/bin/sh
# Writes and recalls with grpcurl, which learns the API from the server by reflection.
set -eu
address=${PEERAGE_URL:-127.0.0.1:50051}
workspace=${PEERAGE_WORKSPACE:-default}

call() {
  grpcurl -plaintext -d "{\"workspace_id\": \"$workspace\", $2}" "$address" "peerage.v1.$1"
}

grpcurl -plaintext "$address" list

call MessageService/AddMessages '"session_id": "grpcurl",
  "messages": [{"peer_id": "ada", "content": "I keep bees on my roof."}]'
call QueueService/WaitForMemory '"session_id": "grpcurl"'
call ContextService/GetRepresentation '"observer_id": "ada", "text_only": true'
call DialecticService/Chat '"observer_id": "ada", "query": "What are her hobbies?"'
