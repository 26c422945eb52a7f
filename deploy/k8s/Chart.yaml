apiVersion: v2
name: peerage
description: A self-hosted memory service for AI agents
type: application
version: 0.1.0
appVersion: 0.1.0
# gRPC probes are stable from 1.27.
kubeVersion: ">=1.27.0-0"
