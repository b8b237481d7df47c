kind: connection
name: risk
baseUrl: http://127.0.0.1:4612
