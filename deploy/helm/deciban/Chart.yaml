apiVersion: v2
name: deciban
description: Workers that score Kafka topics for spam and fraud
version: 0.1.0
appVersion: 0.1.0
