# The service that both compose files extend.
services:
  pictag:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: pictag
    user: ${PICTAG_UID:-1000}:${PICTAG_GID:-1000}
    init: true
    # The gallery prints this name in its address, which the host then opens through the published port.
    hostname: localhost
    volumes:
      - type: bind
        source: ${PHOTOS:?Set PHOTOS to the absolute path of the photo folder}
        target: /photos
        read_only: true
      - pictag-home:/data
    command: [index, /photos]
