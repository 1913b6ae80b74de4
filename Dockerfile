# The compiler runs on the builder's own platform and cross-compiles, so a multi-arch build needs no emulation.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev REVISION=unknown
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    GOOS=$TARGETOS GOARCH=$TARGETARCH tools/build.sh /out

FROM scratch
LABEL org.opencontainers.image.title=capacity-exporter org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/ /src/LICENSE /
USER 65532:65532
ENV CAPACITY_EXPORTER_LISTEN_ADDRESS=:9847
EXPOSE 9847
ENTRYPOINT ["/capacity-exporter"]
