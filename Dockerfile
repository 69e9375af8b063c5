FROM mambaorg/micromamba:2.3.3 AS build
USER root
RUN apt-get update && apt-get install --yes --no-install-recommends make
WORKDIR /src
COPY Makefile environment.yml ./
COPY scripts/install-toolchain scripts/
RUN make toolchain
COPY . .
RUN make image-root DESTINATION=/image

# No shell and no package manager. It writes no file, so its root can be read-only.
FROM scratch
COPY --from=build /image /
USER 65532:65532
EXPOSE 8443 8080
ENTRYPOINT ["/usr/bin/ownerguard"]
