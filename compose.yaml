# All five services in one container, with PostgreSQL beside it:
#   PEERAGE_AUTH_SECRET=$(openssl rand -hex 32) docker compose up
services:
  peerage:
    build: .
    restart: unless-stopped
    ports: ["127.0.0.1:8000:8000", "127.0.0.1:50051:50051"]
    environment:
      PEERAGE_AUTH_SECRET: ${PEERAGE_AUTH_SECRET:?Set PEERAGE_AUTH_SECRET, and keep it}
      PEERAGE_DATABASE_URL: postgresql://peerage:peerage@postgres/peerage
      PEERAGE_LLM_PROVIDER: ${PEERAGE_LLM_PROVIDER:-}
      PEERAGE_LLM_BASE_URL: ${PEERAGE_LLM_BASE_URL:-}
      PEERAGE_LLM_MODEL: ${PEERAGE_LLM_MODEL:-}
      PEERAGE_LLM_API_KEY: ${PEERAGE_LLM_API_KEY:-}
      PEERAGE_PROXY_BASE_URL: ${PEERAGE_PROXY_BASE_URL:-}
      PEERAGE_PROXY_API_KEY: ${PEERAGE_PROXY_API_KEY:-}
    volumes: ["index:/data"]
    depends_on:
      postgres: {condition: service_healthy}
  postgres:
    image: postgres:17
    restart: unless-stopped
    command: ["--jit=off"]
    shm_size: 256mb
    # It publishes no port, so only the container above can reach it.
    environment: {POSTGRES_USER: peerage, POSTGRES_PASSWORD: peerage}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, peerage]
      interval: 2s
      retries: 30
volumes:
  index:
  postgres:
