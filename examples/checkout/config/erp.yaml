kind: connection
name: erp
baseUrl: http://127.0.0.1:4611
