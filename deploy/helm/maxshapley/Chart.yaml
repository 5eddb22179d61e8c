apiVersion: v2
name: maxshapley
description: Workers, server and live view that credit the sources behind AI answers
type: application
version: 0.1.0
appVersion: 0.3.0
kubeVersion: ">=1.25.0-0"
