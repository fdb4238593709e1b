# From the project's root: docker build --file deploy/Dockerfile --tag deciban .
ARG TARGETARCH

FROM python:3.11-slim AS python

# numba keeps compiled code per processor model. Naming a model makes the kernels compiled here
# valid on every host. x86-64-v3 means AVX2: Intel since 2013, AMD since 2015.
FROM python AS for-amd64
ARG PROCESSOR=x86-64-v3
ENV NUMBA_CPU_NAME=$PROCESSOR

FROM python AS for-arm64
ARG PROCESSOR=generic
ENV NUMBA_CPU_NAME=$PROCESSOR

FROM python AS install
RUN pip install --no-cache-dir uv
COPY . /source
RUN uv venv /opt/deciban \
 && uv pip install --python /opt/deciban --no-cache --compile-bytecode /source

FROM for-${TARGETARCH}
ENV PATH=/opt/deciban/bin:$PATH \
    NUMBA_CPU_FEATURES="" \
    NUMBA_CACHE_DIR=/var/cache/deciban \
    DECIBAN_HTTP=0.0.0.0:8642
COPY --from=install /opt/deciban /opt/deciban
RUN useradd --uid 10001 --no-create-home deciban \
 && install -d -o deciban /var/cache/deciban /var/lib/deciban
USER 10001

# The rehearsal compiles every kernel of a worker. numba reads its cache only where it could also
# write, so a read-only container needs a writable copy of the folder, as the chart makes.
RUN python -c "from pipeline.demo.embedded import rehearse; rehearse()"

EXPOSE 8642
ENTRYPOINT ["deciban"]
CMD ["run"]
