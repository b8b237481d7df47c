# One image for every service. From the repository's root:
#   docker build -f infra/Dockerfile -t penstock:local .
ARG NODE_IMAGE=node:26-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build

FROM ${NODE_IMAGE}
WORKDIR /opt/penstock
COPY package.json package-lock.json LICENSE ./
# The optional packages are Restate's server, which only `penstock dev` runs.
RUN npm ci --omit=dev --omit=optional --ignore-scripts --no-audit --no-fund --cache=.npm && rm -rf .npm
# Such as @aws-sdk/client-s3, with spaces between. They get a folder of their own, since npm leaves out a
# package that this project also lists for development.
ARG OPTIONAL_PACKAGES=
RUN [ -z "$OPTIONAL_PACKAGES" ] || { \
    npm install --prefix /opt --ignore-scripts --no-audit --no-fund --cache=.npm $OPTIONAL_PACKAGES && rm -rf .npm; }
COPY --from=build /source/dist/*.js /source/dist/*.js.map dist/
COPY --from=build /source/dist/console dist/console
RUN mkdir bin && ln -s ../dist/penstock.js bin/penstock

ENV PATH=/opt/penstock/bin:$PATH
ENV NODE_ENV=production
USER 1000:1000
EXPOSE 7400
CMD ["penstock", "--help"]
