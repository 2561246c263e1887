# The Collector with the gen_ai_work processor. From the top of the repository:
#   docker build --file collector-config/Dockerfile --tag effectspan-collector .
FROM golang:1.26.8 AS build
WORKDIR /source
COPY collector-config/builder.yaml collector-config/
COPY src/genaiworkprocessor src/genaiworkprocessor
RUN env CGO_ENABLED=0 dist.output_path=/out go run go.opentelemetry.io/collector/cmd/builder@v0.165.0 --config collector-config/builder.yaml
RUN mkdir /queue

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/otelcol /otelcol
COPY --from=build --chown=10001:10001 /queue /var/lib/otelcol
COPY collector-config/*.yaml /etc/effectspan/
USER 10001:10001
ENV EFFECTSPAN_LISTEN_HOST=0.0.0.0
EXPOSE 4317 4318 8888 8889 8890
ENTRYPOINT ["/otelcol"]
CMD ["--config=/etc/effectspan/verdict.yaml", "--config=/etc/effectspan/metrics.yaml", "--config=/etc/effectspan/collector.yaml", "--config=/etc/effectspan/processor.yaml"]
