# From the top of the checkout: docker build -f deploy/Dockerfile -t ravi-console .
FROM python:3.11-slim AS build
COPY . /src
RUN python -m venv /opt/ravi-console \
 && /opt/ravi-console/bin/pip install --no-cache-dir --constraint /src/requirements.txt /src

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data --shell /usr/sbin/nologin ravi \
 && install -d -o ravi -g ravi -m 700 /data
COPY --from=build /opt/ravi-console /opt/ravi-console
# Only an embedded server uses the data folder.
ENV PATH=/opt/ravi-console/bin:$PATH PYTHONUNBUFFERED=1 RAVI_DATA_DIR=/data
USER 10001:10001
WORKDIR /data
EXPOSE 8000
# Not urllib, which would follow HTTP_PROXY.
HEALTHCHECK --interval=10s --timeout=8s --start-period=60s \
  CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000, timeout=7); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["ravi-console"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
