"""Results as people read them: verdict sentences, tables, figures and the HTML report."""
