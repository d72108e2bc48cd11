# This file has not been built with a Docker engine. compose.yaml shows how the image is meant to be run.
FROM node:22-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
ENV NODE_ENV=production MOMOGATE_CONFIG=/etc/momogate
WORKDIR /app
COPY --from=build /app/package.json /app/LICENSE ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY --from=build /app/config config
# For the YAML definitions, and the READMEs whose facts `providers certify` reports on.
COPY --from=build /app/providers providers
RUN ln -s /app/dist/src/cli/main.js /usr/local/bin/momogate

# The image's "node" user, by number so that an orchestrator can see that it is not root. It cannot change the code.
USER 1000:1000
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:8080/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["momogate"]
CMD ["serve"]
