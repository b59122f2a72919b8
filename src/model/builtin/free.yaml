name: free
about: Pass a task on with any document, as it is.
on_accept: moves
fields:
  - label: Document
    whole: true
    required: true
    hint: any Markdown
