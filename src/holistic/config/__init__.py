"""Settings: packaged defaults under the user's overlay."""
