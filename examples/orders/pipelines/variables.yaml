kind: variables
values:
  APPROVAL_CENTS: '30000'
