# From the repository's root: docker build -f deploy/Dockerfile -t overbank .
FROM python:3.12-slim

RUN apt-get update \
  && apt-get install -y --no-install-recommends libexpat1 libgomp1 \
  && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/overbank
COPY pyproject.toml README.md LICENSE ./
COPY deploy/requirements.txt deploy/
COPY processes processes
COPY plugins/overbank_flood plugins/overbank_flood
RUN grep -v '^-e' deploy/requirements.txt > pins.txt \
  && pip install --no-cache-dir --constraint pins.txt '.[cluster]'

RUN useradd --create-home overbank
USER overbank
WORKDIR /home/overbank
# Compile the kernels now, and not in someone's first job.
RUN overbank demo --out /tmp/demo && rm -r /tmp/demo

EXPOSE 5000
CMD ["overbank", "serve", "--config", "/etc/overbank/config.yml"]
