"""What notebooks record for the site: tables, figures, diagrams and notes."""
