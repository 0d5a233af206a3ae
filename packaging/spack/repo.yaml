repo:
  namespace: tracecheck
