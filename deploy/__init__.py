"""What runs deciban in production. Only the dashboards are Python."""
