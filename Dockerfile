FROM python:3.11-slim AS build
RUN python -m venv /opt/tracejury
WORKDIR /source
COPY . .
# As a constraint, the lock file pins every version but adds none of its development tools.
RUN /opt/tracejury/bin/pip install --no-cache-dir --constraint requirements.lock .

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --home-dir /tmp --no-create-home tracejury
COPY --from=build /opt/tracejury /opt/tracejury
ENV PATH=/opt/tracejury/bin:$PATH
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /tmp
ENTRYPOINT ["tracejury"]
CMD ["--help"]
