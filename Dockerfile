# One image for every service: `peerage serve <service>`, or all five with `peerage up`.
FROM python:3.12-slim AS build
RUN python -m venv /opt/peerage
COPY . /src
RUN /opt/peerage/bin/pip install --no-cache-dir --constraint /src/constraints.txt /src
# The embedder is inside, so that a pod needs neither the internet nor a writable cache.
RUN /opt/peerage/bin/python -c "from pathlib import Path; \
from peerage_context.embedders.local import load_model; load_model(Path('/opt/peerage/cache/models'))" \
    && chmod -R a+rX /opt/peerage/cache

FROM python:3.12-slim
COPY --from=build /opt/peerage /opt/peerage
RUN useradd --uid 10001 --no-create-home peerage && install -d -o peerage /data
ENV PATH=/opt/peerage/bin:$PATH \
    HOME=/tmp \
    HF_HUB_OFFLINE=1 \
    PEERAGE_CACHE_DIR=/opt/peerage/cache \
    PEERAGE_DATA_DIR=/data
USER 10001
EXPOSE 8000 50051
ENTRYPOINT ["peerage"]
CMD ["up", "--host", "0.0.0.0"]
