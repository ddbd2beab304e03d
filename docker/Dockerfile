# Build from the project's root: docker build -f docker/Dockerfile -t pictag .
FROM python:3.11-slim

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore

# The dependencies come first, so that a change to the code does not install them again.
WORKDIR /src
COPY requirements.lock ./
RUN pip install --requirement requirements.lock
COPY pyproject.toml README.md LICENSE ./
COPY mappings mappings
COPY plugin plugin
COPY indexer indexer
# /data is open to every user, since the container has to run as one who can read the photos.
RUN pip install --no-deps . && install -d -m 1777 /data

ENV PICTAG_HOME=/data HOME=/data
USER 1000:1000
WORKDIR /data
VOLUME /data
ENTRYPOINT ["pictag"]
CMD ["--help"]
