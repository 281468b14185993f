# From the project's root: docker build -f deploy/Dockerfile -t IMAGE .
FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY asconfig.json ./
COPY scripts/build.js scripts/notices.js scripts/stage-image.js scripts/
COPY host host
COPY plugins plugins
RUN node scripts/build.js host plugins
RUN node scripts/stage-image.js image

FROM node:24-slim
LABEL org.opencontainers.image.title="Reconcilium" \
  org.opencontainers.image.description="A Kubernetes operator that runs sandboxed WebAssembly plugins as controllers" \
  org.opencontainers.image.version="0.3.0" \
  org.opencontainers.image.licenses="Apache-2.0"
WORKDIR /app
COPY LICENSE /licenses/
COPY --from=build /app/image/THIRD-PARTY-NOTICES.txt /licenses/
COPY --from=build /app/image ./
# By default glibc keeps what the compiler and the first lists have freed.
ENV NODE_ENV=production MALLOC_TRIM_THRESHOLD_=131072
# A number, so that the kubelet can tell that it is not root.
USER 1000:1000
EXPOSE 8080
# Node 24 would let the young generation grow to 100 MB with the first lists, which saves next to no work.
ENTRYPOINT ["node", "--max-semi-space-size=4", "/app/dist/cli/main.js"]
CMD ["run", "--listen=:8080"]
