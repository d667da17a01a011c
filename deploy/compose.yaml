# First: ./make-secrets ravi.example.com secrets
name: ravi-console

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}

x-console: &console
  <<: *confined
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  tmpfs: [/tmp]
  env_file: [secrets/console.env]
  # Longer than a send may take.
  stop_grace_period: 70s
  depends_on: &stores
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  caddy:
    <<: *confined
    image: caddy:2
    cap_add: [NET_BIND_SERVICE]
    env_file: [secrets/caddy.env]
    environment: {RAVI_UPSTREAMS: compose}
    ports: ["80:80", "443:443", "443:443/udp"]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "caddy-data:/data", "caddy-config:/config"]
    networks: [public, proxy]
    stop_grace_period: 70s
    depends_on: [web]

  web:
    <<: *console
    # Only this file's containers can reach the port, and Caddy discards a client's own X-Forwarded-For.
    environment: {FORWARDED_ALLOW_IPS: "*"}
    # Outbound for sign-in providers, and for reset and verification mail.
    networks: [proxy, stores, outbound]
    deploy: {replicas: 2}
    depends_on:
      <<: *stores
      # So that workers stop last, and finish what the web processes are waiting for.
      worker: {condition: service_started}

  worker:
    <<: *console
    command: [worker]
    env_file: [secrets/console.env, secrets/worker.env]
    # Outbound for Google, and for invitation mail.
    networks: [stores, outbound]
    deploy: {replicas: 2}
    healthcheck: {disable: true}

  beat:
    <<: *console
    command: [beat]
    networks: [stores]
    healthcheck: {disable: true}

  postgres:
    <<: *confined
    image: postgres:17
    user: postgres
    command: [postgres, -c, max_connections=200]
    env_file: [secrets/postgres.env]
    environment: {POSTGRES_USER: ravi}
    volumes: ["postgres:/var/lib/postgresql/data"]
    tmpfs: [/tmp, "/var/run/postgresql:mode=1777"]
    shm_size: 256mb
    networks: [stores]
    stop_grace_period: 70s
    healthcheck:
      # Over TCP, which the server that sets up a new volume does not listen on.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=ravi]
      interval: 2s
      retries: 30

  redis:
    <<: *confined
    image: redis:7
    user: redis
    # Nothing in Redis must survive. The password goes through stdin, to stay out of the process list.
    command:
      - sh
      - -c
      - |
        exec redis-server - <<END
        save ""
        appendonly no
        requirepass $${REDISCLI_AUTH:?}
        END
    env_file: [secrets/redis.env]
    tmpfs: [/data]
    networks: [stores]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 2s
      retries: 30

networks:
  public:
  outbound:
  proxy: {internal: true}
  stores: {internal: true}

volumes:
  caddy-data:
  caddy-config:
  postgres:
