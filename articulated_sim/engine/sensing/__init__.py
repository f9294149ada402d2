"""Reading sensors, casting rays and measuring distances, for any `Worlds`."""
