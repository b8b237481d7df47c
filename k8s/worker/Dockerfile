# Build it from the folder that holds your features folder.
ARG PENSTOCK_IMAGE=penstock:local
FROM ${PENSTOCK_IMAGE}

WORKDIR /pipelines
# penstock/sdk and zod are there already. For other packages:
# COPY package.json package-lock.json ./
# USER root
# RUN npm ci --omit=dev
# USER 1000:1000
# For agents on a repository, and for proposals that change files:
# USER root
# RUN apt-get update && apt-get install --yes --no-install-recommends git ca-certificates
# USER 1000:1000
COPY features features
CMD ["penstock", "worker", "--features", "features"]
