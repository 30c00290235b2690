# Any image with Rust, a C compiler and the static glibc 2.34 or later will do.
ARG BUILDER=rust:1.95

FROM ${BUILDER} AS build
COPY . /src
RUN /src/docker/compile /out

# docker/build-image reuses everything from the next line on.
FROM scratch
COPY --from=build /out/root /
# A new named volume takes its owner from the folder that it covers.
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
ENV PATH=/bin \
    EVERZONE_CONFIG=/etc/everzone/cluster.toml \
    EVERZONE_DATA=/data \
    EVERZONE_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["everzone"]
