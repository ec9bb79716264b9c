"""What the models that read true size share."""
