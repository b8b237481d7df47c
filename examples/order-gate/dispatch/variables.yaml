kind: variables
values:
  MAX_TOTAL: '80000'
  CUT_OFF: '17:00'
