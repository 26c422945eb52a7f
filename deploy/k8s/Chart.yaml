apiVersion: v2
name: peerage
description: A self-hosted memory service for AI agents
type: application
version: 0.2.0
appVersion: 0.2.0
# gRPC probes are stable from 1.27.
kubeVersion: ">=1.27.0-0"
