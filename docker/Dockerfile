# From the project's folder: docker build -f docker/Dockerfile -t nearjoin .

FROM debian:bookworm-slim AS build
WORKDIR /src/nearjoin
COPY . .
RUN scripts/package

FROM debian:bookworm-slim
COPY --from=build /src/nearjoin/build/nearjoin_*.deb /tmp/
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends /tmp/nearjoin_*.deb curl libvips42 \
    && rm -rf /tmp/nearjoin_*.deb /var/lib/apt/lists/* /etc/nearjoin \
    && install -d -o 10001 -g 10001 -m 700 /data
USER 10001:10001
# The server refuses to listen here without NEARJOIN_API_KEY, NEARJOIN_READ_KEY or NEARJOIN_NO_AUTH.
ENV NEARJOIN_DATA=/data NEARJOIN_LISTEN=0.0.0.0:7411
VOLUME /data
EXPOSE 7411
HEALTHCHECK --interval=10s --start-period=60s CMD curl --fail --silent --insecure --noproxy '*' \
    "http${NEARJOIN_TLS_CERT:+s}://127.0.0.1:${NEARJOIN_LISTEN##*:}/v1/health"
ENTRYPOINT ["nearjoind"]
