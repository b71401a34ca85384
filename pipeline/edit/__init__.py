"""The edit job: a conversation in which each request, in words, becomes one change or one answer."""
