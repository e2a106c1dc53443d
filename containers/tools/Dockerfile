# The stacks build this with the bundled code beside it, as package.json and dist/.
FROM public.ecr.aws/docker/library/node:24-slim
RUN apt-get update \
  && apt-get install --yes --no-install-recommends \
    ffmpeg file ghostscript imagemagick libimage-exiftool-perl libarchive-zip-perl tesseract-ocr tesseract-ocr-eng \
  && rm -rf /var/lib/apt/lists/*
# Further tools go here. See docs/tools.md.
WORKDIR /opt/fonds
COPY . .
ENV LANG=C.UTF-8
USER node
CMD ["node", "dist/task.js"]
