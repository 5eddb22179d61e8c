# From the repository's root:
#   docker build -f deploy/Dockerfile -t maxshapley .                # with the local judge's models
#   docker build -f deploy/Dockerfile -t maxshapley --target llm .   # without them
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
COPY . .
# py-rattler only installs the private PostgreSQL and Kafka, and is a sixth of the whole.
RUN python -m venv --without-pip /opt/maxshapley \
    && pip --python /opt/maxshapley/bin/python install --constraint constraints.txt . \
    && pip --python /opt/maxshapley/bin/python uninstall --yes py-rattler

FROM build AS models
# The judge fetches and converts its models the first time that it runs.
RUN XDG_CACHE_HOME=/var/cache /opt/maxshapley/bin/maxshapley attribute worker/cli/samples.json \
    && chmod -R a+rX /var/cache/maxshapley

FROM ${BASE} AS llm
# With no home, a container that lacks a setting cannot make a private ledger or a signing key,
# which would be lost with it. /var/lib/maxshapley is for a volume that keeps the key.
RUN groupadd --gid 10001 maxshapley \
    && useradd --uid 10001 --gid 10001 --no-create-home --home-dir /nonexistent maxshapley \
    && install -d -o 10001 -g 10001 -m 700 /var/lib/maxshapley
COPY --from=build /opt/maxshapley /opt/maxshapley
ENV PATH=/opt/maxshapley/bin:$PATH PYTHONUNBUFFERED=1 XDG_CACHE_HOME=/var/cache
USER 10001:10001
ENTRYPOINT ["maxshapley"]
CMD ["run"]

# In the image, so that a new worker downloads nothing and needs no writable folder.
FROM llm AS local-judge
COPY --from=models /var/cache/maxshapley /var/cache/maxshapley
