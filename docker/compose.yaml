# From the project's folder: NEARJOIN_API_KEY=... docker compose -f docker/compose.yaml up -d
name: nearjoin
services:
  nearjoin:
    image: nearjoin
    build:
      context: ..
      dockerfile: docker/Dockerfile
    environment:
      NEARJOIN_API_KEY: ${NEARJOIN_API_KEY:?set it to a long random key}
      # Passed on if they are set.
      NEARJOIN_READ_KEY:
      NEARJOIN_MEMORY:
      NEARJOIN_TLS_CERT:
      NEARJOIN_TLS_KEY:
    ports:
      - 127.0.0.1:7411:7411
    volumes:
      - data:/data
      # The folder of the certificate and its key, by its absolute path. Without one, /tls is empty.
      - ${NEARJOIN_TLS_FOLDER:-tls}:/tls:ro
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
volumes:
  data:
  tls:
