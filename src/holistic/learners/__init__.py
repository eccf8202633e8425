"""Small fitted models as plain arrays, so that they are stored without pickles."""
