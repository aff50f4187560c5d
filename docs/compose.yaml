# signal-cli-rest-api for relay-fsm: docker compose -f docs/compose.yaml up -d
name: relay-fsm

services:
  signal:
    image: bbernhard/signal-cli-rest-api:latest # 0.100 or later; Signal retires old clients
    restart: unless-stopped
    ports:
      - "127.0.0.1:8080:8080" # it has no password, so never drop the 127.0.0.1
    environment:
      MODE: json-rpc
      JSON_RPC_IGNORE_ATTACHMENTS: "true"
      JSON_RPC_IGNORE_AVATARS: "true"
      JSON_RPC_IGNORE_STICKERS: "true"
      JSON_RPC_IGNORE_STORIES: "true"
    volumes:
      - account:/home/.local/share/signal-cli # the account's keys

volumes:
  account:
