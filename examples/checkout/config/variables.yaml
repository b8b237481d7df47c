kind: variables
values:
  MAX_TOTAL: '20000'
