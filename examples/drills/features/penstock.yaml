models:
  voice:
    provider: openai
    model: tts-1
    # For a speech model, input is dollars for a million characters.
    prices: { input: 15, output: 0 }
